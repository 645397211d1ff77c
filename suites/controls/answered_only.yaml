# Adherence and accuracy both need a readable answer, which alone could tie them together.
extends: decoding/adherence
claim: Adherence goes with accuracy even among completions that have an answer.
controls: decoding/adherence
expect: correlation(adherence[answered], accuracy[answered]) > 0.5
source:
paper:
show:
quick:
