extends: structure
claim: Hiding the question costs a rationale its numbers.
measure: number_from_question
expect: no_question < no_aside
also: [phrasing_from_exemplars]
