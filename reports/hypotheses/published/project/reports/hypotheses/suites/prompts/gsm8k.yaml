standard:
  - question: A bakery fills 6 trays with 12 rolls each. By noon it has sold 45 rolls. How many rolls are left?
    answer: The answer is 27.
  - question: Nora earns $9 an hour. She works 4 hours on Saturday and 3 hours on Sunday. How many dollars does she earn over the weekend?
    answer: The answer is 63.
  - question: A class of 28 pupils forms teams of four. Each team needs 2 maps. How many maps does the class need?
    answer: The answer is 14.
  - question: Omar's book has 150 pages. He reads 35 pages on Monday and twice as many on Tuesday. How many pages does he still have to read?
    answer: The answer is 45.
cot:
  - question: A bakery fills 6 trays with 12 rolls each. By noon it has sold 45 rolls. How many rolls are left?
    answer: The bakery starts with 6 * 12 = 72 rolls. After selling 45, it has 72 - 45 = 27. So the answer is 27.
  - question: Nora earns $9 an hour. She works 4 hours on Saturday and 3 hours on Sunday. How many dollars does she earn over the weekend?
    answer: In total Nora works 4 + 3 = 7 hours. Then she earns 7 * 9 = 63 dollars. So the answer is 63.
  - question: A class of 28 pupils forms teams of four. Each team needs 2 maps. How many maps does the class need?
    answer: First, the class forms 28 / 4 = 7 teams. Each team needs 2 maps, so they need 7 * 2 = 14. So the answer is 14.
  - question: Omar's book has 150 pages. He reads 35 pages on Monday and twice as many on Tuesday. How many pages does he still have to read?
    answer: On Tuesday Omar reads 2 * 35 = 70 pages. After both days he has read 35 + 70 = 105 pages. That leaves 150 - 105 = 45. So the answer is 45.
