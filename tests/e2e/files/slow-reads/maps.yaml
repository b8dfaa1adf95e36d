---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-0}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-1}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-3}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-4}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-5}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-6}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-7}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-8}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-9}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-10}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-11}}
