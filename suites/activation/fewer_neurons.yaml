claim: Chain-of-thought activates fewer neurons overall.
source: Yang et al., How Chain-of-Thought Works?, section 4.3 and Figure 5
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, date, sports, coin_flip, last_letter]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: total_neurons
expect: cot < standard
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
paper:
  reports: about 790,000 against 820,000 on AQuA, for LLaMA3.1-70B.
show: [distributions]
