package places

// Patience lets a test shorten the wait for a silent server.
var Patience = &patience
