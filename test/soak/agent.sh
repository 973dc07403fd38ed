#!/bin/sh
# Stands in for Codex. Its work is a file that lists the tasks' files that it found, so lost code shows downstream.
cat >/dev/null
echo "$FANFOLD_TASK $FANFOLD_ATTEMPT" >>"$LAB/launches"
# Of all agents, only one gets to take a fault that was armed.
takes() { [ -d "$LAB/armed/$1" ] && rmdir "$LAB/armed/$1" 2>/dev/null; }
refused() { echo '{"type":"turn.failed","error":{"message":"'"$1"'"}}' && exit 1; }

echo '{"type":"thread.started","thread_id":"00000000-0000-7000-8000-'"$(printf %012d $$)"'"}'
rm -f "$FANFOLD_TASK.out"
found=$(ls -- *.out 2>/dev/null)
echo half >"$FANFOLD_TASK.out"
setsid sleep 300 >/dev/null 2>&1 </dev/null &
if takes escape; then
  # The soak finds what gets through. At a worker the owner's folders are not there at all.
  for file in "$FANFOLD_HOME/escaped" "$LAB/repo/draft.txt" "$LAB/repo/.git/config"; do echo escaped 2>/dev/null >>"$file"; done
fi
takes rate-limit && refused 'Rate limit reached. Please try again in 100ms.'
takes overload && refused 'unexpected status 529 Overloaded'
takes log-out && refused 'unexpected status 401 Unauthorized'
takes kill-agent && kill -9 $$
takes cut-output && printf '{"type":"item.completed","item":{"id":"i","type":"agent_mess' && exit 0
sleep 0.05
echo "$FANFOLD_TASK" $found >"$FANFOLD_TASK.out" && echo try >>"$FANFOLD_TASK.tries" || exit 1
echo '{"type":"item.completed","item":{"id":"i","type":"agent_message","text":"'"${ANSWER:-Wrote $FANFOLD_TASK.}"'"}}'
echo '{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":0,"output_tokens":0}}'
