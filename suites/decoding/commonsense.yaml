claim: Commonsense tasks imitate the question less than arithmetic tasks do.
source: Yang et al., How Chain-of-Thought Works?, section 4.1 and Figure 1
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, sports]
arms:
  cot: {method: few_shot, prompt: cot}
measure: keywords_from_question
expect: cot[commonsense] < cot[arithmetic]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
