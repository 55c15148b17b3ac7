#compdef tunescope
# The program answers from its command table; where it has no answer, zsh offers paths.
local -a matches
matches=(${(f)"$($words[1] complete -- "${words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compadd -a matches || _files
