apiVersion: v1
kind: ConfigMap
metadata:
  name: results
data:
  text: |-
    ab cd bc bb abab
    a a ab ab ab
    a a 1 'a' "a\"" "1" true true false
    12 true bc 7
    a
    b
  encodings: |-
    YWI= ab ca978112 86f7e437
    {"a":3,"b":[1,"\u003c"]} "<" 1.5
  numbers: |-
    3 24 3 1 3 1 2 7 8 [0 1 2]
    3 [east west] <no value>
  lists: |-
    east,west,north east west true [a b]
    3 false c true b a b
