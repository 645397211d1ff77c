standard:
  - question: A pond had 17 ducks on it. Then 8 of them flew away. How many ducks stayed on the pond?
    answer: The answer is 9.
  - question: Lena picked 24 plums and 11 pears. Her brother picked 19 plums. How many plums did they pick together?
    answer: The answer is 43.
  - question: A shelf holds 7 boxes. Each box has 6 candles in it. How many candles are on the shelf?
    answer: The answer is 42.
  - question: Ravi shared 40 grapes equally among some friends. Each friend got 5 grapes. How many friends were there?
    answer: The answer is 8.
cot:
  - question: A pond had 17 ducks on it. Then 8 of them flew away. How many ducks stayed on the pond?
    answer: At first there were 17 ducks. After 8 flew away, there were 17 - 8 = 9. So the answer is 9.
  - question: Lena picked 24 plums and 11 pears. Her brother picked 19 plums. How many plums did they pick together?
    answer: Lena picked 24 plums and her brother picked 19. The pears do not count. In total they picked 24 + 19 = 43. So the answer is 43.
  - question: A shelf holds 7 boxes. Each box has 6 candles in it. How many candles are on the shelf?
    answer: There are 7 boxes with 6 candles each. That makes 7 * 6 = 42. So the answer is 42.
  - question: Ravi shared 40 grapes equally among some friends. Each friend got 5 grapes. How many friends were there?
    answer: Ravi started with 40 grapes and gave 5 to each friend. So there were 40 / 5 = 8 friends. So the answer is 8.
