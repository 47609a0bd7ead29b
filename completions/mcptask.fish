# Fish completion for mcptask. In config.fish: mcptask completion fish | source

function __mcptask_complete
    set -l word (commandline -ct)
    set -l unquoted (string unescape -- "$word")
    set -l candidates (mcptask __complete -- (commandline -opc)[2..] "$unquoted" 2>/dev/null)
    if test "$candidates[1]" = :files
        __fish_complete_path "$word"
    else
        string join \n -- $candidates
    end
end

complete -c mcptask -f -a '(__mcptask_complete)'
