# Fish completion. The program lists the words itself, so they are never out of date.
function __databuild_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end
complete -c databuild -a '(__databuild_offers)'
