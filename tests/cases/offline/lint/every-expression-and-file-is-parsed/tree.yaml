(lenght(a)): 1
