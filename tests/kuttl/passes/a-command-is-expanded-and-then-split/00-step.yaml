apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- command: sh -c 'test "$$*" = "4 a b x.y $$"' sh 4 $TWO_WORDS $UNSET "x\.y" $$ # a comment
- command: sh -c 'test $$# = 3' sh $TWO_WORDS "$TWO_WORDS"
- command: sh -c 'test "$$1" = "$$NAMESPACE"' sh '${NAMESPACE}'
