// Package output prints values for scripts and for people: JSON Lines, jq
// filters, tables and a progress line.
//
// Numbers keep all their digits, large values are written without being
// copied, and text from elsewhere can be kept from driving the terminal.
package output
