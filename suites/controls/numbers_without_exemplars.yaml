extends: inside/numbers
claim: Hiding the exemplars does not cost a rationale its numbers.
controls: inside/structure
expect: no_exemplars > no_aside - 0.1
