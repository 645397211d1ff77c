standard:
  - question: Rita passes to Yuri. Mona passes to Theo. Yuri passes to Mona. Theo passes to Rita. Mona has the ball. Who has it after 2 passes?
    answer: The answer is Rita.
  - question: Greta passes to Milo. Jonas passes to Edith. Bruno passes to Selma. Milo passes to Jonas. Selma passes to Greta. Edith passes to Bruno. Selma has the ball. Who has it after 4 passes?
    answer: The answer is Edith.
  - question: Percy passes to Anton. Tariq passes to Percy. Anton passes to Tariq. Anton has the ball. Who has it after 1 pass?
    answer: The answer is Tariq.
  - question: Lionel passes to Marta. Dagmar passes to Ingrid. Marta passes to Boris. Ingrid passes to Lionel. Boris passes to Dagmar. Dagmar has the ball. Who has it after 3 passes?
    answer: The answer is Marta.
cot:
  - question: Rita passes to Yuri. Mona passes to Theo. Yuri passes to Mona. Theo passes to Rita. Mona has the ball. Who has it after 2 passes?
    answer: "1: Mona passes to Theo. 2: Theo passes to Rita. So the answer is Rita."
  - question: Greta passes to Milo. Jonas passes to Edith. Bruno passes to Selma. Milo passes to Jonas. Selma passes to Greta. Edith passes to Bruno. Selma has the ball. Who has it after 4 passes?
    answer: "1: Selma passes to Greta. 2: Greta passes to Milo. 3: Milo passes to Jonas. 4: Jonas passes to Edith. So the answer is Edith."
  - question: Percy passes to Anton. Tariq passes to Percy. Anton passes to Tariq. Anton has the ball. Who has it after 1 pass?
    answer: "1: Anton passes to Tariq. So the answer is Tariq."
  - question: Lionel passes to Marta. Dagmar passes to Ingrid. Marta passes to Boris. Ingrid passes to Lionel. Boris passes to Dagmar. Dagmar has the ball. Who has it after 3 passes?
    answer: "1: Dagmar passes to Ingrid. 2: Ingrid passes to Lionel. 3: Lionel passes to Marta. So the answer is Marta."
