claim: Chain-of-thought makes the answer phrase likelier.
source: Yang et al., How Chain-of-Thought Works?, section 4.2 and Figure 3
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, date, sports, coin_flip, last_letter]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: answer_phrase_probability
expect: cot > standard
also: [token_probabilities]
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
show: [density, probability_trace]
