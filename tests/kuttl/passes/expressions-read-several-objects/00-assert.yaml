apiVersion: kuttl.dev/v1beta1
kind: TestAssert
resourceRefs:
- {apiVersion: v1, kind: Service, name: web, ref: web}
- {apiVersion: v1, kind: configmap, name: settings, ref: object}
- {apiVersion: v1, kind: Namespace, name: default, ref: home}
assertAll:
- celExpr: web.spec.ports.exists(one, one.port + 1 == int(object.data.port))
- celExpr: home.metadata.name == 'default' && !has(object.binaryData)
assertAny:
- celExpr: object.data.absent == 'an error'
- celExpr: type(object.data.port) == string
