<testsuites name="r">
  <testsuite name="e2e"><testcase name="top" classname="e2e" time="1"/></testsuite>
  <testsuite name="e2e/a b"><testcase name="same" classname="e2e/a b" time="1"/></testsuite>
  <testsuite name="e2e/a b/deep"><testcase name="same" classname="e2e/a b/deep" time="1"/></testsuite>
  <testsuite name="e2e/c"><testcase name="slow" classname="e2e/c" time="90"/></testsuite>
</testsuites>
