kind: Test
