claim: Adherence goes with accuracy even among completions that have an answer.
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
expect: correlation(adherence[answered], accuracy[answered]) > 0.5
max_tokens: 300
stop: "\nQ:"
no_answer: wrong
controls: adherence
limit: 400
quick: {}
skip: 150
