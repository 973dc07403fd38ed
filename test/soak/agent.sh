#!/bin/sh
# Stands in for Codex. Its work is a file that lists the tasks' files that it found, so lost code shows downstream.
cat >/dev/null
echo "$FANFOLD_TASK $FANFOLD_ATTEMPT" >>"$LAB/launches"
# Of all agents, only one gets to take a fault that was armed.
takes() { rmdir "$LAB/armed/$1" 2>/dev/null; }

echo '{"type":"thread.started","thread_id":"00000000-0000-7000-8000-'"$(printf %012d $$)"'"}'
rm -f "$FANFOLD_TASK.out"
found=$(ls -- *.out 2>/dev/null)
echo half >"$FANFOLD_TASK.out"
setsid sleep 300 >/dev/null 2>&1 </dev/null &
takes kill-agent && kill -9 $$
takes cut-output && printf '{"type":"item.completed","item":{"id":"i","type":"agent_mess' && exit 0
sleep 0.05
echo "$FANFOLD_TASK" $found >"$FANFOLD_TASK.out" && echo try >>"$FANFOLD_TASK.tries" || exit 1
echo '{"type":"item.completed","item":{"id":"i","type":"agent_message","text":"'"${ANSWER:-Wrote $FANFOLD_TASK.}"'"}}'
echo '{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":0,"output_tokens":0}}'
