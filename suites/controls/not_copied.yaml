extends: projection/earlier_layer
claim: The answer leads at an earlier layer also where the rationale does not hold it already.
controls: projection/earlier_layer
measure: new_answer_layer
also: [answer_in_rationale]
