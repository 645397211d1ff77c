standard:
  - question: Take the last letters of each words in "Marta Jonas Edith Bruno" and concatenate them.
    answer: The answer is asho.
  - question: Take the last letters of each words in "Tariq Selma" and concatenate them.
    answer: The answer is qa.
  - question: Take the last letters of each words in "Anton Greta Milo Ingrid" and concatenate them.
    answer: The answer is naod.
  - question: Take the last letters of each words in "Percy Dagmar Lionel" and concatenate them.
    answer: The answer is yrl.
cot:
  - question: Take the last letters of each words in "Marta Jonas Edith Bruno" and concatenate them.
    answer: |-
      "Marta" is a word whose last letter is "a". "Jonas" is a word whose last letter is "s". "Edith" is a word whose last letter is "h". "Bruno" is a word whose last letter is "o". Joined in order, they are "asho". So the answer is asho.
  - question: Take the last letters of each words in "Tariq Selma" and concatenate them.
    answer: |-
      "Tariq" is a word whose last letter is "q". "Selma" is a word whose last letter is "a". Joined in order, they are "qa". So the answer is qa.
  - question: Take the last letters of each words in "Anton Greta Milo Ingrid" and concatenate them.
    answer: |-
      "Anton" is a word whose last letter is "n". "Greta" is a word whose last letter is "a". "Milo" is a word whose last letter is "o". "Ingrid" is a word whose last letter is "d". Joined in order, they are "naod". So the answer is naod.
  - question: Take the last letters of each words in "Percy Dagmar Lionel" and concatenate them.
    answer: |-
      "Percy" is a word whose last letter is "y". "Dagmar" is a word whose last letter is "r". "Lionel" is a word whose last letter is "l". Joined in order, they are "yrl". So the answer is yrl.
