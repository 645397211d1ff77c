standard:
  - question: Hana keeps 5 spiders in a tank. How many legs do they have in all?
    answer: The answer is 40.
  - question: Piet cycled for 3 hours. For how many minutes did he cycle?
    answer: The answer is 180.
  - question: A parcel was posted on a Tuesday and arrived 2 days later. On which day did it arrive?
    answer: The answer is Thursday.
  - question: Suki bought 2 dozen eggs and broke 5 of them. How many eggs are whole?
    answer: The answer is 19.
cot:
  - question: Hana keeps 5 spiders in a tank. How many legs do they have in all?
    answer: A spider has 8 legs. So 5 spiders have 5 * 8 = 40. So the answer is 40.
  - question: Piet cycled for 3 hours. For how many minutes did he cycle?
    answer: An hour has 60 minutes. So 3 hours have 3 * 60 = 180. So the answer is 180.
  - question: A parcel was posted on a Tuesday and arrived 2 days later. On which day did it arrive?
    answer: One day after Tuesday is Wednesday. The next day is Thursday. So the answer is Thursday.
  - question: Suki bought 2 dozen eggs and broke 5 of them. How many eggs are whole?
    answer: A dozen is 12, so she bought 2 * 12 = 24. After breaking 5 she has 24 - 5 = 19. So the answer is 19.
