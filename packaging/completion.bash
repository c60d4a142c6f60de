# Commands and options come from --help, and tensors from the model that is already on the line.
_gguf64() {
  local program=$1 typed=$2 previous=$3 command=${COMP_WORDS[1]} choices= word
  case $COMP_CWORD,$previous,$typed in
    1,*) choices="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')" ;;
    *,--device,*) choices="auto cpu cuda" ;;
    *,--order,*) choices="asc desc" ;;
    *,--algo,*) choices="xxh64 sha1 sha256 uuid" ;;
    *,--format,*) choices="safetensors npy gguf raw text hf" ;;
    *,--dtype,*) choices=$("$program" "$command" --help | grep -o 'f32|[a-z0-9_|]*' | tr '|' ' ') ;;
    *,-t,* | *,-x,* | *,--tensor,* | *,--exclude,*)
      for word in "${COMP_WORDS[@]}"; do
        [[ $word == *.gguf && -f $word ]] || continue
        # Only plain names: compgen expands what it is given, and a model may come from a stranger.
        choices=$("$program" info -q "$word" 2>/dev/null | sed -n '/^tensor  /,/^$/{/^tensor  /d;s/^\([A-Za-z0-9_.]*\) .*/\1/p}')
        break
      done
      ;;
    *,-*) [[ $typed == -* ]] && choices=$("$program" "$command" --help 2>/dev/null | grep -oE '^  (-.,)?--[a-z-]+' | grep -oE -- '--.*') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}
complete -o default -F _gguf64 gguf64
