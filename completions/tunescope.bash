#!/bin/bash
# The program answers from its command table; where it has no answer, bash offers paths.
_tunescope() {
    local line=${COMP_LINE:0:COMP_POINT} prefix match
    line=${line#* }
    # The last word may have escapes, or an open quote.
    local pattern='^(([^\\"'\'']|\\.|"[^"]*"|'\''[^'\'']*'\'')* )?(.*)$'
    [[ $line =~ $pattern ]]
    local before=${BASH_REMATCH[1]} word=${BASH_REMATCH[3]}
    prefix=${word#[\"\']}
    # shellcheck disable=SC2162 # it is there to take the backslashes out
    [[ $prefix != "$word" ]] || IFS= read prefix <<<"$word"
    COMPREPLY=()
    while IFS= read -r match; do
        # Names come from users' files, and bash inserts a match as it is.
        case $word in
        \'*) [[ $match != *\'* ]] || continue ;;
        \"*) [[ $match != *[\"\$\`\\!]* ]] || continue ;;
        *)
            printf -v match %q "$match"
            # bash replaces only what follows a colon.
            [[ $word != *:* ]] || match=${match#"${word%:*}:"}
            ;;
        esac
        COMPREPLY+=("$match")
    done < <("${1/#\~/$HOME}" complete -- "$before" "$prefix" 2>/dev/null)
    # A field's value follows its = at once.
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace
}
complete -o default -F _tunescope tunescope
