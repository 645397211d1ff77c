extends: inside/structure
claim: Hiding the question does not cost a rationale its structure.
controls: inside/numbers
expect: no_question > no_aside - 0.1
