<?xml version="1.0" encoding="utf-8"?>
<testsuites name="regreport">
{% for outcome in outcomes %}
  <testsuite name="{{ outcome.name }}" tests="{{ outcome.findings|length }}" failures="{{ outcome.findings|selectattr('status', 'eq', 'fail')|list|length }}" errors="0">
{% for f in outcome.findings %}
{% set message %}{% if f.baseline %}from {{ f.baseline }} to {% endif %}{{ f.current }} (limit: {{ f.limit }}){% endset %}
    <testcase classname="{{ outcome.name }}" name="{{ f.what }}">{% if f.status == "fail" %}<failure message="{{ message }}">{{ remark(outcome) }}</failure>{% elif f.status != "pass" %}<system-out>{{ f.status }}: {{ message }}</system-out>{% endif %}</testcase>
{% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
