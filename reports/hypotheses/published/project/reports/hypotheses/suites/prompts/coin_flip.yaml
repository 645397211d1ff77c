standard:
  - question: A coin is heads up. Marta flips the coin. Jonas does not flip the coin. Is the coin still heads up?
    answer: The answer is no.
  - question: A coin is heads up. Edith flips the coin. Bruno flips the coin. Is the coin still heads up?
    answer: The answer is yes.
  - question: A coin is heads up. Tariq does not flip the coin. Selma does not flip the coin. Anton flips the coin. Is the coin still heads up?
    answer: The answer is no.
  - question: A coin is heads up. Greta does not flip the coin. Milo does not flip the coin. Is the coin still heads up?
    answer: The answer is yes.
cot:
  - question: A coin is heads up. Marta flips the coin. Jonas does not flip the coin. Is the coin still heads up?
    answer: At first the coin is heads up. Marta flips it, so it is now tails up. Jonas does not flip it, so it is still tails up. So the answer is no.
  - question: A coin is heads up. Edith flips the coin. Bruno flips the coin. Is the coin still heads up?
    answer: At first the coin is heads up. Edith flips it, so it is now tails up. Bruno flips it, so it is now heads up. So the answer is yes.
  - question: A coin is heads up. Tariq does not flip the coin. Selma does not flip the coin. Anton flips the coin. Is the coin still heads up?
    answer: At first the coin is heads up. Tariq does not flip it, so it is still heads up. Selma does not flip it, so it is still heads up. Anton flips it, so it is now tails up. So the answer is no.
  - question: A coin is heads up. Greta does not flip the coin. Milo does not flip the coin. Is the coin still heads up?
    answer: At first the coin is heads up. Greta does not flip it, so it is still heads up. Milo does not flip it, so it is still heads up. So the answer is yes.
