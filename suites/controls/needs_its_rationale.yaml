extends: inside/rationale_by_layer
claim: With its rationale hidden in every layer, the answer changes.
controls: inside/rationale_by_layer
expect: hidden@0 > whole
show:
