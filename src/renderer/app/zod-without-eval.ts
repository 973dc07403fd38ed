import { config } from 'zod';

// Zod tries `new Function` as soon as a schema is made, and the content security policy forbids it.
config({ jitless: true });
