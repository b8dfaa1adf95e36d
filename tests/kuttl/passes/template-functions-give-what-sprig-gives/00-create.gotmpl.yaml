apiVersion: v1
kind: ConfigMap
metadata:
  name: results
data:
  text: |-
    {{ trunc 2 "abcd" }} {{ trunc -2 "abcd" }} {{ substr 1 3 "abcd" }} {{ replace "a" "b" "aa" }} {{ repeat 2 "ab" }}
    {{ trim " a " }} {{ trimAll "-" "-a-" }} {{ trimPrefix "a" "aab" }} {{ trimSuffix "b" "abb" }} {{ nospace "a b" }}
    {{ lower "A" }} {{ cat "a" 1 }} {{ squote "a" }} {{ quote "a\"" 1 }} {{ contains "b" "abc" }} {{ hasPrefix "a" "ab" }} {{ hasSuffix "a" "ab" }}
    {{ regexFind "[0-9]+" "a12b" }} {{ regexMatch "^a" "ab" }} {{ regexReplaceAll "a(b)" "ab" "${1}c" }} {{ randAlphaNum 7 | len }}
    {{- "a\nb" | nindent 4 }}
  encodings: |-
    {{ b64enc "ab" }} {{ b64dec "YWI=" }} {{ sha256sum "a" | trunc 8 }} {{ sha1sum "a" | trunc 8 }}
    {{ dict "b" (list 1 "<") "a" .Vars.replicas | toJson }} {{ toRawJson "<" }} {{ (fromJson "{\"a\": 1.5}").a }}
  numbers: |-
    {{ sub 5 2 }} {{ mul 2 3 4 }} {{ div 7 2 }} {{ mod 7 2 }} {{ max 1 3 }} {{ min 1 3 }} {{ add1 1 }} {{ atoi "7" }} {{ int "8" }} {{ until 3 }}
    {{ .Vars.replicas }} {{ toString .Vars.zones }} {{ .Vars.absent }}
  lists: |-
    {{ join "," (append .Vars.zones "north") }} {{ first .Vars.zones }} {{ last .Vars.zones }} {{ has "east" .Vars.zones }} {{ splitList "," "a,b" }}
    {{ get .Vars "replicas" }} {{ hasKey .Vars "absent" }} {{ coalesce "" 0 "c" }} {{ empty "" }} {{ ternary "a" "b" false }} {{ env "TWO_WORDS" }}
