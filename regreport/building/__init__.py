"""From a bare response to the model that a careful analyst would write down."""
