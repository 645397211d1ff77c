claim: On arithmetic tasks, numbers come more from the question than from the exemplars.
source: Yang et al., How Chain-of-Thought Works?, section 4.1 and Figure 1
tasks: [gsm8k, svamp, aqua, date] # the paper counts Date as arithmetic here
arms:
  cot: {method: few_shot, prompt: cot}
measure: number_from_question
expect: cot.number_from_question > cot.number_from_exemplars
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
