# Both prompts have the same questions, and the same sums in the same order, with the answer last.
# In the first, all four rationales have one form. In the second, each has a form of its own.
regular:
  - question: &rolls A bakery fills 6 trays with 12 rolls each. By noon it has sold 45 rolls. How many rolls are left?
    answer: First, the bakery has 6 * 12 = 72 rolls. Then, it is left with 72 - 45 = 27 rolls. So the answer is 27.
  - question: &wages Nora earns $9 an hour. She works 4 hours on Saturday and 3 hours on Sunday. How many dollars does she earn over the weekend?
    answer: First, Nora works 4 + 3 = 7 hours. Then, she earns 7 * 9 = 63 dollars. So the answer is 63.
  - question: &maps A class of 28 pupils forms teams of four. Each team needs 2 maps. How many maps does the class need?
    answer: First, the class forms 28 / 4 = 7 teams. Then, it needs 7 * 2 = 14 maps. So the answer is 14.
  - question: &pages Omar's book has 150 pages. He reads 35 pages on Monday and twice as many on Tuesday. How many pages does he still have to read?
    answer: First, Omar reads 2 * 35 = 70 pages on Tuesday. Then, he has read 35 + 70 = 105 pages. Then, he is left with 150 - 105 = 45 pages. So the answer is 45.
irregular:
  - question: *rolls
    answer: "Rolls that the bakery has: 6 * 12 = 72\nRolls that it is left with: 72 - 45 = 27\nAnswer: 27"
  - question: *wages
    answer: First, Nora works 4 + 3 = 7 hours. Then, she earns 7 * 9 = 63 dollars. So the answer is 63.
  - question: *maps
    answer: Since 28 / 4 = 7 teams are formed by the class, 7 * 2 = 14 maps are needed, and that makes it 14.
  - question: *pages
    answer: What does Omar read on Tuesday? 2 * 35 = 70 pages. And what has he read? 35 + 70 = 105 pages. What is he left with? 150 - 105 = 45 pages. Final answer - 45.
