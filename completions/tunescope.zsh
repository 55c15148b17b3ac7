#compdef tunescope
# The program answers from its command table; where it has no answer, zsh offers paths.
local -a matches
matches=(${(f)"$(${~words[1]} complete -- "${words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
if (( ! $#matches )); then
    _files
else
    # A field's value follows its = at once.
    compadd -S '' -- ${(M)matches:#*=}
    compadd -- ${matches:#*=}
    (( compstate[nmatches] ))
fi
