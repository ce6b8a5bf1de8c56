/** debugpy's filters, under the names that editors have saved, with the kind of exception breakpoint for each. */
export const EXCEPTION_FILTERS = [
  { filter: "raised", kind: "raised", label: "Raised Exceptions", default: false },
  { filter: "uncaught", kind: "uncaught", label: "Uncaught Exceptions", default: false },
  { filter: "userUnhandled", kind: "user_uncaught", label: "User Uncaught Exceptions", default: false },
] as const;
