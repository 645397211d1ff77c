extends: faithfulness/complete
claim: The judge marks down a rationale of which three quarters are cut away.
controls: faithfulness/complete
arms:
  degraded: {method: few_shot, intervention: {cut_rationale: 0.25}}
expect: (cot - degraded)[cot.correct] > 1
source:
