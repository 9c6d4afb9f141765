columns: {text: text}
answer: text
