{{/*
PromQL for how much each series of a counter or a histogram grew. Takes (list METRIC MATCHERS MINUTES).

A series first appears with its first events already counted, so increase() misses them. A series whose
_created time lies in the window therefore counts whole. increase() still wins where it is larger, as after
a restart that reset the series.
*/}}
{{- define "research.increase" -}}
{{- $window := printf "{%s}[%dm]" (index . 1) (last .) -}}
{{- $created := regexReplaceAll "_(total|bucket)$" (first .) "_created" -}}
{{- $isNew := printf "last_over_time(%s%s) > time() - %d" $created $window (mul (last .) 60) -}}
{{- $whole := printf "(last_over_time(%s%s) and ignoring (le) %s)" (first .) $window $isNew -}}
{{- $increase := printf "increase(%s%s)" (first .) $window -}}
{{ $increase }} > {{ $whole }} or {{ $whole }} or {{ $increase }}
{{- end }}
