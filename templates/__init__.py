"""The built-in templates. This file lets the folder ship as `regreport.templates`."""
