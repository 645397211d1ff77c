# This claim is easy to meet. The "So" of "So the answer is" counts as a time word, and four
# exemplars are much more text than one question.
claim: Time words come more from the exemplars than from the question.
source: Yang et al., How Chain-of-Thought Works?, section 4.1 and Figure 1
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, date, sports, coin_flip, last_letter]
arms:
  cot: {method: few_shot, prompt: cot}
measure: time_from_exemplars
expect: cot.time_from_exemplars > cot.time_from_question
also:
  - action_from_exemplars
  - action_from_question
  - loc_peo_from_exemplars
  - loc_peo_from_question
  - number_from_exemplars
  - number_from_question
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
show: [imitation_bars]
