claim: Action words come more from the exemplars than from the question.
source: Yang et al., How Chain-of-Thought Works?, section 4.1 and Figure 1
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, date, sports, coin_flip, last_letter]
arms:
  cot: {method: few_shot, prompt: cot}
measure: action_from_exemplars
expect: cot.action_from_exemplars > cot.action_from_question
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
