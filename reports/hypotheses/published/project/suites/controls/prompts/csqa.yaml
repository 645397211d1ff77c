standard:
  - question: |-
      Where would you put milk to keep it from going sour?
      Answer Choices: (a) oven (b) drawer (c) refrigerator (d) garden (e) mailbox
    answer: The answer is (c).
  - question: |-
      What do people open over their heads when it starts to rain?
      Answer Choices: (a) umbrella (b) window (c) book (d) wallet (e) bottle
    answer: The answer is (a).
  - question: |-
      After climbing a mountain all day, how is a hiker likely to feel?
      Answer Choices: (a) taller (b) bored (c) invisible (d) younger (e) tired
    answer: The answer is (e).
  - question: |-
      Which tool would a tailor use to cut cloth?
      Answer Choices: (a) hammer (b) scissors (c) spoon (d) ladder (e) brush
    answer: The answer is (b).
cot:
  - question: |-
      Where would you put milk to keep it from going sour?
      Answer Choices: (a) oven (b) drawer (c) refrigerator (d) garden (e) mailbox
    answer: Milk keeps longer when it is cold. Of these places, only a refrigerator is cold. So the answer is (c).
  - question: |-
      What do people open over their heads when it starts to rain?
      Answer Choices: (a) umbrella (b) window (c) book (d) wallet (e) bottle
    answer: People want to stay dry in the rain. An umbrella is made for that. So the answer is (a).
  - question: |-
      After climbing a mountain all day, how is a hiker likely to feel?
      Answer Choices: (a) taller (b) bored (c) invisible (d) younger (e) tired
    answer: Climbing all day uses a lot of energy. That leaves a person tired. So the answer is (e).
  - question: |-
      Which tool would a tailor use to cut cloth?
      Answer Choices: (a) hammer (b) scissors (c) spoon (d) ladder (e) brush
    answer: Cutting needs a blade. Of these tools, only scissors have blades. So the answer is (b).
