claim: Prompts that the model follows more closely in structure give higher accuracy.
source: Yang et al., How Chain-of-Thought Works?, section 4.1 and Figure 2
tasks:
- gsm8k
arms:
  gsm8k:
    method: few_shot
    prompt: cot
    prompt_from: gsm8k
  svamp:
    method: few_shot
    prompt: cot
    prompt_from: svamp
  aqua:
    method: few_shot
    prompt: cot
    prompt_from: aqua
  bamboogle:
    method: few_shot
    prompt: cot
    prompt_from: bamboogle
  strategyqa:
    method: few_shot
    prompt: cot
    prompt_from: strategyqa
  date:
    method: few_shot
    prompt: cot
    prompt_from: date
  sports:
    method: few_shot
    prompt: cot
    prompt_from: sports
  coin_flip:
    method: few_shot
    prompt: cot
    prompt_from: coin_flip
  last_letter:
    method: few_shot
    prompt: cot
    prompt_from: last_letter
measure: adherence
expect: correlation(adherence, accuracy) > 0.5
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
show:
- scatter
paper:
  reports: r = 0.75 to 0.92 and R² = 0.57 to 0.84, on five models.
limit: 400
quick: {}
skip: 150
