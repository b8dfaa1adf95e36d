deep: {file: 1, set: 1}
