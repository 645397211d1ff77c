standard:
  - question: What is the capital of the country where the composer Edvard Grieg was born?
    answer: The answer is Oslo.
  - question: Who wrote the novel on which the film Jaws is based?
    answer: The answer is Peter Benchley.
  - question: Which river runs through the city where the Uffizi Gallery stands?
    answer: The answer is the Arno.
  - question: In what year was the painter of The Night Watch born?
    answer: The answer is 1606.
cot:
  - question: What is the capital of the country where the composer Edvard Grieg was born?
    answer: Edvard Grieg was born in Norway. The capital of Norway is Oslo. So the answer is Oslo.
  - question: Who wrote the novel on which the film Jaws is based?
    answer: The film Jaws is based on the 1974 novel of the same name. That novel was written by Peter Benchley. So the answer is Peter Benchley.
  - question: Which river runs through the city where the Uffizi Gallery stands?
    answer: The Uffizi Gallery stands in Florence. The river that runs through Florence is the Arno. So the answer is the Arno.
  - question: In what year was the painter of The Night Watch born?
    answer: The Night Watch was painted by Rembrandt. He was born in 1606. So the answer is 1606.
