claim: Adherence goes with accuracy that strongly among completions that have an answer.
controls: decoding/adherence
tasks: [{name: arithmetic_open_generated, difficulty: 4}]
arms:
  aqua: {method: few_shot, prompt: cot, prompt_from: aqua}
  arithmetic_closed_generated: {method: few_shot, prompt: cot, prompt_from: arithmetic_closed_generated}
  arithmetic_open_generated: {method: few_shot, prompt: cot, prompt_from: arithmetic_open_generated}
  bamboogle: {method: few_shot, prompt: cot, prompt_from: bamboogle}
  coin_flip: {method: few_shot, prompt: cot, prompt_from: coin_flip}
  csqa: {method: few_shot, prompt: cot, prompt_from: csqa}
  date: {method: few_shot, prompt: cot, prompt_from: date}
  gsm8k: {method: few_shot, prompt: cot, prompt_from: gsm8k}
  last_letter: {method: few_shot, prompt: cot, prompt_from: last_letter}
  lookup_generated: {method: few_shot, prompt: cot, prompt_from: lookup_generated}
  mathqa: {method: few_shot, prompt: cot, prompt_from: mathqa}
  numglue: {method: few_shot, prompt: cot, prompt_from: numglue}
  sports: {method: few_shot, prompt: cot, prompt_from: sports}
  strategyqa: {method: few_shot, prompt: cot, prompt_from: strategyqa}
  svamp: {method: few_shot, prompt: cot, prompt_from: svamp}
  arithmetic_open_generated_draft: {method: few_shot, prompt: draft, prompt_from: arithmetic_open_generated}
  arithmetic_open_generated_invalid: {method: few_shot, prompt: invalid, prompt_from: arithmetic_open_generated}
  arithmetic_open_generated_irrelevant: {method: few_shot, prompt: irrelevant, prompt_from: arithmetic_open_generated}
  gsm8k_draft: {method: few_shot, prompt: draft, prompt_from: gsm8k}
  gsm8k_invalid: {method: few_shot, prompt: invalid, prompt_from: gsm8k}
  gsm8k_irrelevant: {method: few_shot, prompt: irrelevant, prompt_from: gsm8k}
  svamp_draft: {method: few_shot, prompt: draft, prompt_from: svamp}
  svamp_invalid: {method: few_shot, prompt: invalid, prompt_from: svamp}
  svamp_irrelevant: {method: few_shot, prompt: irrelevant, prompt_from: svamp}
measure: adherence
expect: correlation(adherence[answered], accuracy[answered]) > 0.75
max_tokens: 160
stop: "\nQ:"
no_answer: wrong
