claim: How adherence and accuracy fare when each task gets each task's prompt.
source: Yang et al., How Chain-of-Thought Works?, section 4.1 and Appendix E
tasks: [gsm8k, svamp, aqua, bamboogle, strategyqa, date, sports, coin_flip, last_letter]
arms:
  gsm8k: {method: few_shot, prompt: cot, prompt_from: gsm8k}
  svamp: {method: few_shot, prompt: cot, prompt_from: svamp}
  aqua: {method: few_shot, prompt: cot, prompt_from: aqua}
  bamboogle: {method: few_shot, prompt: cot, prompt_from: bamboogle}
  strategyqa: {method: few_shot, prompt: cot, prompt_from: strategyqa}
  date: {method: few_shot, prompt: cot, prompt_from: date}
  sports: {method: few_shot, prompt: cot, prompt_from: sports}
  coin_flip: {method: few_shot, prompt: cot, prompt_from: coin_flip}
  last_letter: {method: few_shot, prompt: cot, prompt_from: last_letter}
measure: adherence
draws: each
limit: 200
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
marks: [extended]
show: [accuracy_table, scatter]
