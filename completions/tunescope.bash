#!/bin/bash
# The program answers from its command table; where it has no answer, bash offers paths.
_tunescope() {
    local line=${COMP_LINE:0:COMP_POINT}
    line=${line#* }
    local word=${line##* }
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete -- "${line%"$word"}" "$word" 2>/dev/null)
    # bash replaces only what follows a colon.
    [[ $word != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${word%:*}:"}")
    # A field's value follows its = at once.
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace
}
complete -o default -F _tunescope tunescope
