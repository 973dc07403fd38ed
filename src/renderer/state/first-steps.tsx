import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { navigate } from './navigation.ts';
import { showOverlay } from './overlay.ts';
/** The ways to a first run, for a view that has none to show. */
export function FirstSteps(): ReactNode {
  return (
    <>
      <Button variant="primary" onClick={() => showOverlay('compose')}>
        Write a prompt
      </Button>
      <Button onClick={() => navigate({ view: 'plan' })}>Draw a plan</Button>
    </>
  );
}
